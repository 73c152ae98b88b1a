# A build of thousands of short processes: each of the kernel's headers, in two dialects.
HEADERS := $(basename $(notdir $(wildcard /usr/include/linux/*.h)))

OBJECTS := $(HEADERS:=.gnu99) $(HEADERS:=.gnu17)

all: $(OBJECTS)

# A few of them do not compile alone.
$(OBJECTS):
	@gcc -std=$(subst .,,$(suffix $@)) -O2 -g -x c -c -o $@ /usr/include/linux/$(basename $@).h \
		2>/dev/null; rm -f $@
