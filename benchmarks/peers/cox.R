# Times loops over survival::coxph.fit.
library(survival)
# A plain matrix, because indexing a Surv object would slow the peer down.
y <- cbind(as.vector(time), as.vector(event))
converge <- coxph.control()
stay <- coxph.control(iter.max = 0)

cox <- function(z, y, init = NULL, control = converge) {
  coxph.fit(z, y, NULL, NULL, init, control, NULL, "efron", NULL, resid = FALSE)
}

screen <- function() {
  vapply(seq_len(ncol(x)), function(gene) {
    fit <- cox(x[, gene, drop = FALSE], y)
    c(fit$coefficients, sqrt(fit$var), 2 * diff(fit$loglik))
  }, numeric(3))
}

# `training` is a mask of steps x splits x patients.
forward <- function() {
  model <- integer()
  steps <- NULL
  for (step in seq_len(dim(training)[1])) {
    left <- setdiff(seq_len(ncol(x)), model)
    held_out <- numeric(length(left))
    for (split in seq_len(dim(training)[2])) {
      inside <- training[step, split, ] == 1
      x_in <- x[inside, ]
      y_in <- y[inside, ]
      x_out <- x[!inside, ]
      y_out <- y[!inside, ]
      held_out <- held_out + vapply(left, function(gene) {
        coef <- cox(x_in[, c(model, gene), drop = FALSE], y_in)$coefficients
        cox(x_out[, c(model, gene), drop = FALSE] %*% coef, y_out, 1, stay)$loglik[1]
      }, 0)
    }
    model <- c(model, left[which.max(held_out)])
    aic <- 2 * step - 2 * cox(x[, model, drop = FALSE], y)$loglik[2]
    steps <- cbind(steps, c(model[step] - 1, max(held_out), aic))
  }
  steps
}

# `sets` has a row of columns per model, counted from 0.
gene_sets <- function() t(apply(sets + 1, 1, function(set) cox(cbind(clinical, x[, set]), y)$coefficients))
