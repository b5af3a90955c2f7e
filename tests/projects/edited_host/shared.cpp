int mixed(int value) { return value ^ 21; }
