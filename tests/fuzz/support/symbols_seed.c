/* An import, an alias, a mangled name and a second code section. */
int imported(int value);
int exported(int value) __asm__("_ZN4seed8exportedEi");

__attribute__((noinline, cold)) static int rare(int value)
{
	return imported(value) + 1;
}

int exported(int value)
{
	return value ? imported(value) * 2 : rare(value);
}

int other_name(int value) __attribute__((weak, alias("_ZN4seed8exportedEi")));
