# make install, make uninstall and make dist.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
ROOT = $(DESTDIR)$(PREFIX)
CLASSIC_NAMES := word2vec word2phrase

define PKG_CONFIG_FILE
prefix=$(PREFIX)
libdir=$(LIBDIR)

Name: w2v
Description: word2vec on CUDA and CPUs
Version: $(VERSION)
Cflags: -I$${prefix}/include
Libs: -L$${libdir} -lw2v
Libs.private: $(GPU_LIBS) $(LIBS)
endef

.PHONY: install uninstall dist
install: export PKG_CONFIG_TEXT = $(PKG_CONFIG_FILE)
install: all
	$(BUILD)/w2v help --man >$(BUILD)/w2v.1
	$(BUILD)/w2v help --completion >$(BUILD)/w2v.bash
	echo "$$PKG_CONFIG_TEXT" >$(BUILD)/w2v.pc
	install -D $(BUILD)/w2v "$(ROOT)/bin/w2v"
	install -D -m 644 -t "$(ROOT)/include/w2v" include/w2v/*.h
	install -m 644 include/w2v.h "$(ROOT)/include"
	install -D -m 644 $(BUILD)/w2v.1 "$(ROOT)/share/man/man1/w2v.1"
	install -D -m 644 $(BUILD)/w2v.bash "$(ROOT)/share/bash-completion/completions/w2v"
	install -D -m 644 $(BUILD)/w2v.pc "$(DESTDIR)$(LIBDIR)/pkgconfig/w2v.pc"
	install -m 644 $(BUILD)/libw2v.a "$(DESTDIR)$(LIBDIR)"
	install $(BUILD)/libw2v.so "$(DESTDIR)$(LIBDIR)/libw2v.so.$(VERSION)"
	ln -sf libw2v.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libw2v.so"
	install -d "$(ROOT)/lib/w2v"
	for name in $(CLASSIC_NAMES); do ln -sf ../../bin/w2v "$(ROOT)/lib/w2v/$$name"; done
	$(if $(PLUGIN),install $(BUILD)/$(PLUGIN) "$(ROOT)/lib/w2v")

uninstall:
	cd "$(ROOT)" && rm -rf bin/w2v include/w2v.h include/w2v share/man/man1/w2v.1 share/bash-completion/completions/w2v \
	    $(addprefix lib/w2v/,$(CLASSIC_NAMES) libw2v-mpi.so) && { [ ! -d lib/w2v ] || rmdir lib/w2v; }
	cd "$(DESTDIR)$(LIBDIR)" && rm -f pkgconfig/w2v.pc libw2v.a libw2v.so $(SONAME) libw2v.so.$(VERSION)

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=w2v-$(VERSION)/ -o $(BUILD)/w2v-$(VERSION).tar.gz HEAD
