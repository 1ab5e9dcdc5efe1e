# Writes forest_depth.json: trees that randomForestSRC grew on simulated patients, and its minimal depths.
# Run it in this folder.
suppressMessages(library(randomForestSRC))
set.seed(1)
genes <- matrix(rnorm(100 * 12), 100)
patients <- data.frame(time = rexp(100, exp(genes[, 1])), status = rbinom(100, 1, 0.7), genes)
fit <- rfsrc(Surv(time, status) ~ ., patients, ntree = 6, seed = -1)
subtrees <- max.subtree(fit, max.order = 1)
reference <- list(
  version = as.character(packageVersion("randomForestSRC")),
  # Each node's gene, depth first, counted from 0; a leaf has -1.
  feature = fit$forest$nativeArray$parmID - 1,
  depth = unname(subtrees$order[, 1]),
  threshold = subtrees$threshold
)
jsonlite::write_json(reference, "forest_depth.json", auto_unbox = TRUE, digits = NA)
