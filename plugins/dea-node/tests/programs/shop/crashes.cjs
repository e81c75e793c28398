throw new Error("meant");
