# Fits once for each line of input, so that R's start-up is not timed.
suppressMessages(library(glmnet))
folder <- commandArgs(TRUE)[1]
numbers <- function(name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y")
X <- matrix(numbers("X"), nrow = length(y), byrow = TRUE)
folds <- numbers("folds") + 1
alphas <- numbers("alphas")
family <- commandArgs(TRUE)[2]
ratio <- as.numeric(commandArgs(TRUE)[3])
input <- file("stdin", "r")
while (length(chosen <- readLines(input, 1))) {
  fit <- if (length(alphas) == 1) {
    glmnet(X, y, family, alpha = ratio, lambda = alphas)
  } else {
    cv.glmnet(X, y, family = family, alpha = ratio, lambda = alphas, foldid = folds)$glmnet.fit
  }
  cat(format(fit$beta[1:10, as.integer(chosen)], digits = 15), "\n")
  flush(stdout())
}
