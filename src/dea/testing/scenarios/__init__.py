"""What every backend must do. Each `test_` function here is one scenario."""
