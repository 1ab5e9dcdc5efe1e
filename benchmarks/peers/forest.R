# Fit one survival forest, and print its time and its risks for held-out patients.
# Arguments: peer, file, training patients, genes, trees, whether to compute importance.
# The file holds doubles, column by column: time, event, then the genes.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
training <- seq_len(as.integer(arguments[3]))
genes <- as.integer(arguments[4])
trees <- as.integer(arguments[5])
importance <- as.logical(arguments[6])

values <- readBin(arguments[2], "double", file.size(arguments[2]) / 8)
patients <- as.data.frame(matrix(values, ncol = genes + 2))
names(patients)[1:2] <- c("time", "status")
train <- patients[training, ]
test <- patients[-training, -(1:2)]

suppressMessages(library(peer, character.only = TRUE))
set.seed(1)
if (peer == "randomForestSRC") {
  # Its defaults, but for Harrell's C in the out-of-bag error.
  seconds <- system.time(
    fit <- rfsrc(Surv(time, status) ~ ., train,
      ntree = trees, importance = if (importance) "permute" else "none", use.uno = FALSE
    )
  )
  result <- list(risk = if (nrow(test)) predict(fit, test)$predicted, leaves = mean(fit$leaf.count))
  if (importance) result$importance <- unname(fit$importance)
} else {
  # The nearest that ranger has to those defaults.
  seconds <- system.time(
    fit <- ranger(
      dependent.variable.name = "time", status.variable.name = "status", data = train,
      num.trees = trees, mtry = ceiling(sqrt(genes)), splitrule = "extratrees", num.random.splits = 10,
      min.node.size = 29, min.bucket = 1, replace = FALSE, sample.fraction = 0.632, time.interest = 150,
      num.threads = 1, verbose = FALSE
    )
  )
  result <- list(
    risk = rowSums(predict(fit, test, num.threads = 1)$chf),
    leaves = mean(lengths(fit$forest$split.varIDs) + 1) / 2
  )
}
cat(jsonlite::toJSON(c(result, seconds = seconds[["elapsed"]]), auto_unbox = TRUE, digits = NA))
