"""The rpart and partykit baselines, timed inside R. Debian's packages are r-cran-rpart and r-cran-partykit."""

import re
import subprocess

from tests.benchmarks.harness import UnavailableError

# Takes the path of a table whose target is y. `fit` is defined by the code that fills the placeholder.
_SCRIPT_TEMPLATE = """
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
%s
times <- c()
while (length(times) < 5 && sum(times) < 4) {
  start <- Sys.time()
  model <- fit()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat("seconds:", min(times), "leaves:", count_leaves(model))
"""
# Disables the cross-validation and the competitor splits that rpart computes by default.
_RPART_CODE = """
library(rpart)
control <- rpart.control(minsplit = 20, minbucket = 7, cp = 0, xval = 0, maxcompete = 0, maxsurrogate = %d)
fit <- function() rpart(y ~ ., table, control = control)
count_leaves <- function(model) sum(model$frame$var == "<leaf>")
"""
_PARTYKIT_CODE = """
library(partykit)
fit <- function() ctree(y ~ ., table, control = ctree_control(majority = TRUE))
count_leaves <- width
"""


def measure_rpart_seconds(frame, directory, surrogate_count):
    """Return rpart's fit time with `surrogate_count` surrogate splits for missing values. Its default is 5."""
    seconds, _ = _run_script(_RPART_CODE % surrogate_count, frame, directory)
    return seconds


def measure_partykit(frame, directory):
    """Return the fit time in seconds of partykit's ctree, and its leaf count."""
    return _run_script(_PARTYKIT_CODE, frame, directory)


def _run_script(code, frame, directory):
    """Return the seconds and the leaf count of the fit that the R `code` defines."""
    table_path = directory / "table.csv"
    script_path = directory / "fit.R"
    frame.to_csv(table_path, index=False)
    script_path.write_text(_SCRIPT_TEMPLATE % code)
    try:
        process = subprocess.run(["Rscript", script_path, table_path], capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise UnavailableError("Rscript is not installed") from error
    match = re.search(r"seconds: (\S+) leaves: (\d+)", process.stdout)
    if not match:
        raise UnavailableError(f"Rscript said: {' '.join(process.stderr.split())[:200]}")
    return float(match[1]), int(match[2])
