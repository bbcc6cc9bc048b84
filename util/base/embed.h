/* Puts a text file into the program as a string. The path is from the top of the tree, and the Makefile lists it. */
#pragma once

#define EMBED(name, path)                                                                                              \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path               \
		"\"\n.byte 0\n.popsection");                                                                           \
	extern const char name[] __attribute__((visibility("hidden")))
