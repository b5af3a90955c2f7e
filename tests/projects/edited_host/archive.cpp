int clamped(int value);

int doubled(int value) { return 2 * clamped(value); }
