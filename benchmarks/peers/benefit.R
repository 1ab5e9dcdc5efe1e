# The benefit study's peers.
suppressMessages({
  library(survival)
  library(glmnet)
})
y <- cbind(time = as.vector(time), status = as.vector(event))
control <- coxph.control()

leave_one_out <- function() {
  counts <- numeric(ncol(x))
  for (patient in seq_len(nrow(x))) {
    x_in <- x[-patient, ]
    y_in <- y[-patient, ]
    counts <- counts + vapply(seq_len(ncol(x)), function(gene) {
      fit <- coxph.fit(x_in[, gene, drop = FALSE], y_in, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
      abs(fit$coefficients) / sqrt(fit$var[1]) > qnorm(0.975)
    }, TRUE)
  }
  counts
}

# `counts` has a row per bag: how often each patient is drawn.
bags <- function() {
  t(apply(counts, 1, function(weights) {
    drawn <- weights > 0
    fit <- glmnet(x[drawn, ], y[drawn, ], "cox", weights[drawn], alpha = 0, lambda = penalty[1],
                  standardize = FALSE, cox.ties = "breslow")
    as.vector(fit$beta)
  }))
}

elastic_net <- function() {
  fit <- cv.glmnet(x, y, family = "cox", alpha = 0.5, lambda = as.vector(path), foldid = as.vector(folds),
                   standardize = FALSE, cox.ties = "breslow")
  as.vector(coef(fit, s = "lambda.min"))
}

# The gain in five-year restricted mean survival, in months, for each row of `fresh`.
causal_forest <- function() {
  forest <- grf::causal_survival_forest(x, y[, 1], as.vector(treated), y[, 2], W.hat = 0.5, target = "RMST",
                                        horizon = 5, num.threads = 1, seed = 1)
  12 * predict(forest, fresh, num.threads = 1)$predictions
}
