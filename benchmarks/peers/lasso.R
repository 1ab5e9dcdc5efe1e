# glmnet's cross-validated lasso, on the penalties that ours tried.
suppressMessages(library(glmnet))

lasso <- function() {
  cv.glmnet(x, as.vector(label), family = "binomial", lambda = penalties, nfolds = 5, standardize = FALSE)$lambda.min
}
