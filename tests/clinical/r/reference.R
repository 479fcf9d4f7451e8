# Writes the reference tables beside it: run `Rscript reference.R` in this folder.
# cohort.tsv is simulated, with tied times, and no events in cluster 4.
library(survival)
d <- read.delim("cohort.tsv")
d$cluster <- factor(d$cluster)
store <- function(table, name) write.table(table, name, sep = "\t", quote = FALSE, row.names = FALSE)

km <- survfit(Surv(time, event) ~ cluster, d)
store(data.frame(
  level = rep(1:4, km$strata), time = km$time, at_risk = km$n.risk, events = km$n.event,
  censored = km$n.censor, survival = km$surv, lower = km$lower, upper = km$upper
), "curves.tsv")

medians <- summary(km)$table
store(data.frame(
  survival = medians[, "median"], lower = medians[, "0.95LCL"], upper = medians[, "0.95UCL"]
), "medians.tsv")

ratios <- function(formula, adjusted) {
  fit <- summary(suppressWarnings(coxph(formula, d, ties = "efron")))
  data.frame(
    adjusted, term = rownames(fit$conf.int), hazard_ratio = fit$conf.int[, 1],
    lower = fit$conf.int[, 3], upper = fit$conf.int[, 4], p_value = fit$coefficients[, 5]
  )
}
store(rbind(
  ratios(Surv(time, event) ~ cluster, FALSE),
  ratios(Surv(time, event) ~ cluster + age + stage, TRUE)
), "hazard_ratios.tsv")

rank <- survdiff(Surv(time, event) ~ cluster, d)
age <- kruskal.test(age ~ cluster, d)
set.seed(1)
stage <- chisq.test(d$cluster, d$stage, simulate.p.value = TRUE, B = 200000)
store(data.frame(
  variable = c("survival", "age", "stage"),
  statistic = c(rank$chisq, age$statistic, stage$statistic),
  p_value = c(rank$pvalue, age$p.value, stage$p.value)
), "tests.tsv")
