# Reads a table once. Each line of input is a call that fits it, and gets the slopes and their errors.
suppressMessages(library(fixest))
setFixest_notes(FALSE)
setFixest_nthreads(0)
data <- read.csv(commandArgs(TRUE)[1], colClasses = c(worker = "integer", firm = "integer"))
input <- file("stdin", "r")
while (length(call <- readLines(input, 1))) {
  model <- eval(str2lang(call))
  cat(sprintf("%.17g", c(coef(model), se(model))), "\n")
  flush(stdout())
}
