# Times one function of another script here. Usage: Rscript run.R SCRIPT FUNCTION FOLDER
# FOLDER holds arrays of doubles in column order, and their shapes in shapes.json.
arguments <- commandArgs(trailingOnly = TRUE)
shapes <- jsonlite::read_json(file.path(arguments[3], "shapes.json"), simplifyVector = TRUE)
for (name in names(shapes)) {
  assign(name, array(readBin(file.path(arguments[3], name), "double", prod(shapes[[name]])), shapes[[name]]))
}
source(arguments[1])

seconds <- system.time(answer <- get(arguments[2])())[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, answer = answer), digits = NA, na = "null", auto_unbox = TRUE))
