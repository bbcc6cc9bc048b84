# A parallel build for the guests: zlib's example programs, compiled by tcc. Each compiler's schedstat goes to stdout.
EXAMPLES := /usr/share/doc/zlib1g-dev/examples
OBJECTS := enough.o example.o fitblk.o gun.o gzappend.o gzjoin.o gzlog.o gznorm.o minigzip.o zpipe.o zran.o

all: $(OBJECTS)

$(OBJECTS): %.o: $(EXAMPLES)/%.c
	@child-schedstat tcc -w -g -c $< -o $@
