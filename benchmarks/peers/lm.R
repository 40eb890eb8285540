cat(format(coef(lm(y ~ ., read.csv(commandArgs(TRUE)[1]))), digits = 15))
