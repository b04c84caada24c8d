# The manual. Section 1 comes from scdoc sources, and section 3 from the header's comments.
# The pages keep their folders, so that their links to each other still lead somewhere.
nobase_dist_doc_DATA = README.md CHANGELOG.md \
	$(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/plots/*.svg)
EXTRA_DIST += docs/header-to-man.awk $(wildcard $(srcdir)/docs/*.scd)

if WITH_MAN
if WITH_TOOLS
MAN1_PAGES = $(patsubst $(srcdir)/%.scd,%,$(wildcard $(srcdir)/docs/*.1.scd))
man1_MANS = $(MAN1_PAGES)
CLEANFILES += $(MAN1_PAGES)
endif
endif

docs/%.1: docs/%.1.scd
	$(AM_V_GEN)$(MKDIR_P) docs && $(SCDOC) <$< >$@.new && mv $@.new $@

noinst_DATA = docs/man3/zklock.3
docs/man3/zklock.3: include/zklock.h docs/header-to-man.awk
	$(AM_V_GEN)rm -rf docs/man3 && $(MKDIR_P) docs/man3 && \
	$(AWK) -v directory=docs/man3 -v version=$(VERSION) -f $(srcdir)/docs/header-to-man.awk $< || \
	{ rm -rf docs/man3; exit 1; }

install-data-local: docs/man3/zklock.3
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) docs/man3/*.3 '$(DESTDIR)$(mandir)/man3'

uninstall-local: docs/man3/zklock.3
	for page in docs/man3/*.3; do rm -f '$(DESTDIR)$(mandir)'/$${page#docs/}; done

clean-local:
	rm -rf docs/man3
