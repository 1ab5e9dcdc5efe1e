# Rscript rma.R FOLDER: time affy on the CEL files there, and write its values to FOLDER/affy.bin.
suppressMessages(library(affy))
folder <- commandArgs(TRUE)[1]
cells <- as.matrix(read.table(file.path(folder, "cells.txt"))) + 1
toycdf <- new.env()
for (set in seq_len(nrow(cells))) {
  toycdf[[sprintf("set%05d_at", set - 1)]] <- cbind(pm = cells[set, ], mm = cells[set, ])
}
# justRMA is affy's quickest way: it reads only the perfect matches.
seconds <- system.time(values <- exprs(justRMA(celfile.path = folder, cdfname = "toycdf", verbose = FALSE)))
writeBin(as.vector(values), file.path(folder, "affy.bin"))
cat(jsonlite::toJSON(list(seconds = seconds[["elapsed"]]), auto_unbox = TRUE))
