PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
INSTALL ?= install
# Writes the completions. A cross build needs an emulator here, or a native perfmill.
RUN_PERFMILL ?= $(BUILD)/perfmill

MANUAL := $(sort $(wildcard man/*.[1-8]))
manual_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
SHELLS := bash zsh fish
COMPLETION_bash := $(DATADIR)/bash-completion/completions/perfmill
COMPLETION_zsh ?= $(DATADIR)/zsh/site-functions/_perfmill
COMPLETION_fish := $(DATADIR)/fish/vendor_completions.d/perfmill.fish

.PHONY: install uninstall dist deb

$(BUILD)/completions/%: $(BUILD)/perfmill
	@mkdir -p $(@D)
	$(RUN_PERFMILL) completions $* >$@

define install_data
	$(INSTALL) -D -m 644 $(1) "$(DESTDIR)$(2)"

endef

install: $(BUILD)/perfmill $(SHELLS:%=$(BUILD)/completions/%) ## install under DESTDIR and PREFIX
	$(INSTALL) -D -m 755 $(BUILD)/perfmill "$(DESTDIR)$(BINDIR)/perfmill"
	$(foreach page,$(MANUAL),$(call install_data,$(page),$(call manual_path,$(page))))
	$(foreach shell,$(SHELLS),$(call install_data,$(BUILD)/completions/$(shell),$(COMPLETION_$(shell))))

uninstall: ## remove what `make install` installed
	rm -f "$(DESTDIR)$(BINDIR)/perfmill"
	rm -f $(foreach page,$(MANUAL),"$(DESTDIR)$(call manual_path,$(page))")
	rm -f $(foreach shell,$(SHELLS),"$(DESTDIR)$(COMPLETION_$(shell))")

dist: ## make a source archive of the last commit
	@mkdir -p $(BUILD)
	git archive --prefix perfmill-$(VERSION)/ -o $(BUILD)/perfmill-$(VERSION).tar.gz HEAD

deb: $(BUILD)/perfmill ## make a Debian package; needs dpkg-dev
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/root PREFIX=/usr \
		COMPLETION_zsh=/usr/share/zsh/vendor-completions/_perfmill
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
