VENV ?= .venv
PYTHON = $(VENV)/bin/python
REQUIREMENTS ?= requirements.txt

.PHONY: test
test: $(VENV)/installed
	$(PYTHON) -m pytest $(ARGS)

$(VENV)/installed: requirements.txt $(REQUIREMENTS)
	test -x $(PYTHON) || python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet -r $(REQUIREMENTS)
	touch $@

PORT ?= 8000

.PHONY: demo
demo: $(VENV)/installed
	@LOCAL_DEMO=1 exec $(PYTHON) manage.py demo --port $(PORT) $(if $(ORDERS),--orders "$(ORDERS)")
