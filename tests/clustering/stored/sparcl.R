# Writes sparcl.tsv from sparcl_input.tsv. Run in this folder, with sparcl 1.0.4.
library(sparcl)
x <- as.matrix(read.delim("sparcl_input.tsv", header = FALSE))
set.seed(1)
tuned <- KMeansSparseCluster.permute(x, K = 3, nperms = 200, silent = TRUE)
rows <- lapply(seq_along(tuned$wbounds), function(i) {
  fit <- KMeansSparseCluster(x, K = 3, wbounds = tuned$wbounds[i], silent = TRUE)[[1]]
  data.frame(
    bound = tuned$wbounds[i], gap = round(tuned$gaps[i], 4),
    labels = paste(fit$Cs, collapse = " "), weights = paste(round(fit$ws, 5), collapse = " ")
  )
})
write.table(do.call(rbind, rows), "sparcl.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
