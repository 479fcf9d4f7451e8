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

# The cohort has few events, so each interval and p-value is that of the profile likelihood.
ratios <- function(formula, adjusted) {
  cox <- function(...) suppressWarnings(coxph(..., ties = "efron"))
  fit <- cox(formula, d, x = TRUE)
  rows <- lapply(setdiff(colnames(fit$x), "cluster4"), function(term) {
    others <- fit$x[, colnames(fit$x) != term]
    deviance <- function(b) {
      2 * (fit$loglik[2] - cox(fit$y ~ others + offset(b * fit$x[, term]))$loglik[2])
    }
    best <- coef(fit)[[term]]
    bound <- function(side) {
      far <- best + side * 4 * sqrt(vcov(fit)[term, term])
      exp(uniroot(function(b) deviance(b) - qchisq(0.95, 1), c(best, far), tol = 1e-10)$root)
    }
    data.frame(
      adjusted, term, hazard_ratio = exp(best), lower = bound(-1), upper = bound(1),
      p_value = pchisq(deviance(0), 1, lower.tail = FALSE)
    )
  })
  do.call(rbind, rows)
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
