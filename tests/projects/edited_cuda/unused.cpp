int never_called(int n) { return n + 5; }
