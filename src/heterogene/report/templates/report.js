(async () => {
  for (const panel of document.querySelectorAll(".panel")) {
    const plot = panel.querySelector(".plot");
    const { data, layout } = JSON.parse(panel.querySelector("script").textContent);
    await Plotly.newPlot(plot, data, layout, { displayModeBar: false });
    panel.querySelector("button").onclick = () =>
      Plotly.downloadImage(plot, {
        format: "svg",
        filename: panel.id,
        width: layout.width,
        height: layout.height,
      });
    // Let the browser paint, so that the answer can be read while the rest is drawn.
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = "all";
})();
