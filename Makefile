PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check

EXTRAS := dev,llm,mic,openai-whisper,ray,serve,train
OLDEST_PYTHON ?= 3.11
# The newest that fugashi and Ray have wheels for.
NEWEST_PYTHON ?= 3.14

.PHONY: demo test test-versions test-oldest test-newest test-tacotron2 test-llama-cpp

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@

demo: .venv/installed
	mkdir -p scratch
	$(BIN)/asrfix build-dict examples/terms.txt -o scratch/demo-dict.txt
	@echo "--- Before"; cat examples/transcript.txt
	$(BIN)/asrfix correct examples/transcript.txt --dict scratch/demo-dict.txt -o scratch/demo.txt
	@echo "--- After"; cat scratch/demo.txt

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest

test-versions: test-oldest test-newest

# uv finds each Python on PATH, or fetches it. pip cannot choose the lowest versions.
test-oldest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(OLDEST_PYTHON) .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct -e ".[$(EXTRAS)]"
	.venv-oldest/bin/pytest

test-newest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) .venv-newest
	$(BIN)/uv pip install --quiet --python .venv-newest --upgrade -e ".[$(EXTRAS)]"
	.venv-newest/bin/pytest

# coqui-tts needs torchaudio, which does not load beside the pinned torch.
.venv-tacotron2/installed: pyproject.toml constraints-tacotron2.txt
	$(PYTHON) -m venv .venv-tacotron2
	.venv-tacotron2/bin/python $(PIP_INSTALL) -c constraints-tacotron2.txt -e ".[tacotron2,openai-whisper]" pytest hypothesis
	touch $@

test-tacotron2: .venv-tacotron2/installed
	.venv-tacotron2/bin/pytest -m tacotron2 tests/test_tacotron2.py

# Needs llama-server on PATH. conda-forge has it, as llama.cpp.
test-llama-cpp: .venv/installed
	$(BIN)/pytest -m llama_cpp tests/test_llama_cpp.py
