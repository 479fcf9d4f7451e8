# Writes the files of this folder: `Rscript make.R`. Each holds samples a and b, and genes x, y, z.
suppressMessages({ library(DESeq2); library(edgeR); library(Biobase); library(Matrix) })

counts <- matrix(c(1L, 2L, 3L, 4L, 0L, 6L), 3, dimnames = list(c("x", "y", "z"), c("a", "b")))
samples <- data.frame(site = factor(c("skin", "lung")), age = c(61L, NA), row.names = c("a", "b"))
genes <- data.frame(symbol = c("TP53", "XIST", "MYC"), row.names = rownames(counts))
ranges <- GRanges("1", IRanges(c(1, 20, 40), width = 9, names = rownames(counts)), symbol = genes$symbol)
logged <- log2(counts + 1)

saveRDS(counts, "matrix.rds")
saveRDS(t(counts), "transposed.rds", ascii = TRUE, compress = FALSE)
saveRDS(Matrix(counts, sparse = TRUE), "sparse.rds", compress = "bzip2")
saveRDS(as.data.frame(counts), "frame.rds", version = 2)
filtered <- data.frame(gene = c("w", "x", "y", "z"), rbind(0, counts), row.names = NULL)[-1, ]
saveRDS(filtered, "filtered.rds")
saveRDS(setNames(as.data.frame(counts), c("a", "a")), "repeated.rds")
experiment <- SummarizedExperiment(
  list(logged = logged, counts = counts), colData = samples, rowData = genes
)
saveRDS(experiment, "experiment.rds")
saveRDS(SummarizedExperiment(unname(counts), rowRanges = ranges, colData = samples), "ranged.rds")
saveRDS(DESeqDataSetFromMatrix(counts, samples, ~site, rowData = genes), "deseq.rds", compress = "xz")
saveRDS(ExpressionSet(counts, AnnotatedDataFrame(samples), AnnotatedDataFrame(genes)), "eset.rds")
saveRDS(DGEList(counts, samples = samples, genes = genes), "dgelist.rds")
saveRDS(list(abundance = logged, counts = counts, length = counts * 9), "tximport.rds")

double <- function(x) 2 * x
save(double, counts, samples, file = "workspace.RData")
first <- counts
second <- logged
save(first, second, file = "two.RData")
saveRDS(double, "function.rds")

clinical <- data.frame(
  samples, seen = as.Date(c("2020-02-29", NA)), treated = c(TRUE, NA),
  town = c(iconv("Li\u00e8ge", "UTF-8", "latin1"), "Malm\u00f6")
)
clinical$os <- survival::Surv(c(5, 7.5), c(1, 0))
saveRDS(clinical, "clinical.rds")
