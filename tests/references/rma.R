# Makes rma.csv (affy::rma on simulated arrays) and toycdf.rda (a layout as Bioconductor packs it).
# Run from this folder, with the project's Python on the path: Rscript rma.R
suppressMessages(library(affy))

# As probe_sets() in source_files.py: perfect matches fill the even rows.
layout <- function(side, probes) {
  cells <- as.vector(matrix(seq_len(side^2), side)[, seq(1, side - 1, 2)])
  sets <- new.env(parent = emptyenv())
  for (number in seq_len(length(cells) %/% probes)) {
    pm <- cells[(number - 1) * probes + seq_len(probes)]
    sets[[sprintf("set%05d_at", number - 1)]] <- cbind(pm = pm, mm = pm + side)
  }
  sets
}

toycdf <- layout(6, 4)
save(toycdf, file = "toycdf.rda", compress = "xz")

program <- "import sys; sys.path.append('..'); from source_files import *; np.savetxt(sys.stdout, [*intensities(7, 400)])"
values <- t(as.matrix(read.table(text = system2("python", c("-c", shQuote(program)), stdout = TRUE))))
toycdf <- layout(20, 5)
write.csv(round(exprs(rma(new("AffyBatch", exprs = values, cdfName = "toycdf", nrow = 20, ncol = 20))), 7), "rma.csv")
