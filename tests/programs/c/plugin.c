int triple(int number) {
    return number * 3; // @triple
}
