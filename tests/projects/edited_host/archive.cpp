int clamped(int value);

int doubled(int value) { return 2 * clamped(value); }

int never_called(int value) { return value + 5; }
