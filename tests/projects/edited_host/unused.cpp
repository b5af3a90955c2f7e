int never_called(int value) { return value + 5; }
