# Simulates a small cohort with many ties and writes it, with R's answers, to cox.json.
# Run from this folder: Rscript cox.R
library(survival)
set.seed(1)
n <- 60
x <- cbind(
  age = round(rnorm(n, 65, 9)), male = rbinom(n, 1, 0.5), normal = round(rnorm(n), 2),
  strong = round(rnorm(n), 2), counts = rnbinom(n, size = 0.4, mu = 3000)
)
time <- pmin(floor(6 * rexp(n, exp(0.03 * (x[, "age"] - 65) + 0.9 * x[, "strong"]))), 14)
event <- rbinom(n, 1, 0.7) * (time < 14)
stratum <- sample(3, n, replace = TRUE)
weight <- sample(c(0.5, 1, 2.25), n, replace = TRUE)
y <- Surv(time, event)
control <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)

answers <- function(group, w) {
  cox <- function(z, ...) coxph(y ~ z + strata(group), weights = w, robust = FALSE, ...)
  fit <- cox(x, control = control)
  clinical <- coef(cox(x[, 1:2], control = control))
  ridged <- coxph(
    y ~ x[, 1:2] + ridge(x[, 3:5], theta = 7, scale = FALSE) + strata(group),
    weights = w, robust = FALSE, control = control
  )
  alone <- lapply(1:5, function(j) cox(x[, j], control = control))
  list(
    coef = coef(fit), covariance = fit$var, log_likelihoods = fit$loglik,
    ridge_coef = coef(ridged), martingale = residuals(fit),
    zph = cox.zph(fit, terms = FALSE)$table[, "chisq"],
    screen = t(sapply(alone, function(f) c(summary(f)$coefficients[c(1, 3, 5)], 2 * diff(f$loglik)))),
    score_chi2 = sapply(3:5, function(j) cox(x[, c(1, 2, j)], init = c(clinical, 0), iter.max = 0)$score)
  )
}

data <- data.frame(x)
plain <- coxph(y ~ ., data, control = control)
times <- c(0, 0.5, 3, 7.5, 100)
result <- list(
  source = paste("Simulated data; survival", packageVersion("survival")),
  x = x, time = time, event = event, stratum = stratum, weight = weight,
  tied = answers(rep(1, n), rep(1, n)), stratified = answers(stratum, rep(1, n)), weighted = answers(stratum, weight),
  baseline = list(times = times, hazard = summary(survfit(plain, data[1, ] * 0), times, extend = TRUE)$cumhaz)
)
jsonlite::write_json(result, "cox.json", digits = I(12), auto_unbox = TRUE)
