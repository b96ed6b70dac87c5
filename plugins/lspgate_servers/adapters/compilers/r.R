# Parses each file, and runs none of it.
for (file in commandArgs(trailingOnly = TRUE)) {
  lines <- sub("^\ufeff", "", readLines(file, warn = FALSE, encoding = "UTF-8"), useBytes = TRUE)
  said <- tryCatch({ parse(text = lines, keep.source = FALSE); NULL }, error = conditionMessage)
  if (!is.null(said)) {
    said <- strsplit(said, "\n", useBytes = TRUE)[[1]][1]
    at <- regmatches(said, regexec("(?:<text>|<input>):(\\d+):(\\d+)|line (\\d+)", said, perl = TRUE))[[1]]
    numbers <- c(as.integer(Filter(nzchar, at[-1])), 1, 1)
    words <- sub("^<text>:\\d+:\\d+: | *\\(?(at line \\d+|<(text|input)>:\\d+:\\d+)\\)?$", "", said)
    cat(sprintf("%s:%d:%d: error: %s\n", file, min(numbers[1], length(lines)), numbers[2], words))
  }
  cat(sprintf("judged %s\n", file))
}
