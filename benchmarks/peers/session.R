# Evaluates each line of input and prints its numbers, so that R's start-up is not timed.
suppressMessages({
  library(fixest)
  library(glmnet)
})
setFixest_notes(FALSE)
setFixest_nthreads(0)
numbers <- function(path) readBin(path, "double", file.size(path) / 8)
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  answer <- tryCatch(
    sprintf("%.17g", suppressMessages(suppressWarnings(eval(parse(text = line))))),
    error = function(error) c("failed:", gsub("\n", " ", conditionMessage(error)))
  )
  cat(answer, "\n")
  flush(stdout())
}
