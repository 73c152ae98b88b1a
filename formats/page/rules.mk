# The page's modules become one script by losing their imports, so building needs no Node. They
# share one scope there, and main.js, which starts things, comes last.
PAGE_MAIN := formats/page/script/main.js
PAGE_MODULES := $(filter-out $(PAGE_MAIN),$(sort $(wildcard formats/page/script/*.js))) $(PAGE_MAIN)

$(BUILD)/generated/page.js: $(PAGE_MODULES)
	@mkdir -p $(@D)
	@sed -e '/^import .*;$$/d' -e '/^import {$$/,/^} from /d' -e 's/^export //' $^ >$@

# In base64, for the content security policy.
$(BUILD)/generated/page.js.sha256: $(BUILD)/generated/page.js
	@env printf "$$(sha256sum <$< | cut -c 1-64 | sed 's/../\\x&/g')" | base64 | tr -d '\n' >$@

# The assembler reads these, unknown to the compiler's list of dependencies.
$(BUILD)/formats/page/page.o: formats/page/body.html formats/page/style.css \
	$(BUILD)/generated/page.js.sha256
$(BUILD)/formats/emit/svg.o: formats/page/svg/zoom.js formats/page/svg/style.css

.PHONY: lint-page

lint: lint-page

lint-page: formats/page/node_modules
	npm run --silent --prefix formats/page lint

formats/page/node_modules: formats/page/package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --prefix formats/page
	@touch $@
