// Short functions with frames of several shapes, so that a few instructions often cross a call or a return.
#include <alloca.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noipa))

static volatile long sink;

FUNCTION static long frameless_leaf(long value)
{
	return value * 3 + sink;
}

FUNCTION static long other_leaf(long value)
{
	return (value ^ sink) + 1;
}

FUNCTION static long with_locals(long value)
{
	volatile long locals[12];

	locals[value & 3] = value;
	return frameless_leaf(locals[value & 3]) + 1;
}

FUNCTION static long with_saved_registers(long value)
{
	long first = other_leaf(value), second = with_locals(first), third = other_leaf(second);

	return first * second + third + value;
}

FUNCTION static long tail_caller(long value)
{
	sink = value;
	return with_locals(value + 1);
}

FUNCTION static long with_alloca(long value)
{
	volatile char *bytes = alloca((size_t)(value & 31) + 8);

	bytes[0] = 1;
	return with_saved_registers(value) + bytes[0];
}

FUNCTION static long library_caller(long value)
{
	static const char *volatile text = "text";

	return (long)strlen(text) + value;
}

FUNCTION static long indirect_caller(long value)
{
	static long (*const volatile functions[])(long) = { other_leaf, with_locals, library_caller };

	return functions[(unsigned long)value % 3](value) + 1;
}

int main(void)
{
	for (long i = 0;; i++)
		sink = with_saved_registers(i) + tail_caller(i) + with_alloca(i) + indirect_caller(i) +
		       library_caller(i);
}
