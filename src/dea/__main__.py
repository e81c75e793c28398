from dea.cli.main import main

raise SystemExit(main())
