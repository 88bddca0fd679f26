"""The report's style sheet, and the script that draws its 3D view."""

STYLE = """
*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}
body{font:15px/1.45 system-ui,sans-serif;color:#1f2937;background:#fff;max-width:1040px;margin:0 auto;padding:16px;
 overflow-wrap:anywhere}
h1{font-size:22px;margin:16px 0 4px}h2{font-size:18px;margin:26px 0 8px;border-bottom:1px solid #d1d5db}
h3{font-size:15px;margin:16px 0 4px}h1,h2,h3,summary{break-after:avoid}p{margin:6px 0}
.verdict{border:3px solid;border-radius:6px;padding:10px 14px}.verdict>strong{display:block;font-size:21px}
.proved{border-color:#15803d;background:#f0fdf4}.proved>strong{color:#166534}
.planned{border-color:#b45309;background:#fffbeb}.planned>strong{color:#92400e}
.failed{border-color:#b91c1c;background:#fef2f2}
.failed>strong{background:#b91c1c;color:#fff;margin:-10px -14px 8px;padding:10px 14px;font-size:25px}
.bad{color:#b91c1c;font-weight:700}
.figures{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:8px;margin:12px 0}
.figures div{border:1px solid #d1d5db;border-radius:6px;padding:8px 10px}
.figures dd{margin:0}.figures b{display:block;font-size:21px}
.figures dt,small,figcaption,.axis{color:#4b5563;font-size:12.5px}small{display:block}
table{border-collapse:collapse;width:100%;font-size:13.5px;font-variant-numeric:tabular-nums}
th,td{text-align:left;vertical-align:top;padding:3px 10px 3px 0;border-bottom:1px solid #e5e7eb;overflow-wrap:normal}
.facts th{width:11em}.facts td{overflow-wrap:anywhere}.scroll{overflow-x:auto}.scroll td{white-space:nowrap}
.own{margin-top:12px}.own td+td{white-space:normal}
tr,figure,.whole,.figures{break-inside:avoid}figure{margin:0}summary{cursor:pointer;margin:6px 0}
.parameters{columns:290px;font-size:12.5px;margin:4px 0;padding:0;list-style:none}
.swatch,.key i{display:inline-block;width:16px;height:9px;margin-right:5px}
.key span{display:inline-block;margin-right:14px}
.map{margin:8px auto 24px;padding-left:20px;box-sizing:content-box}.panel{margin:2px 12px 6px 42px}
.along{text-align:center;margin-top:18px}
.drawing{display:block;width:100%;outline:1px solid #9ca3af}.heights .drawing{min-height:170px}
.clearances .drawing{min-height:80px}svg.drawing,.drawing svg{overflow:visible}.drawing svg.shapes{overflow:hidden}
.drawing path{fill:none;vector-effect:non-scaling-stroke;stroke-linejoin:round;fill-rule:evenodd}
.drawing text{font-size:11px;fill:currentColor}.drawing .tick{fill:#4b5563}
.label{font-weight:600;stroke:#fff;stroke-width:3px;paint-order:stroke;stroke-linejoin:round}
.drawing .strong{font-size:14px}
path.grid{stroke:#64748b;stroke-opacity:.3}path.scale{stroke:#1f2937;stroke-width:3}
path.flight{stroke:currentColor;stroke-width:2}path.dashed{stroke-dasharray:6 3}
path.dots{stroke:currentColor;stroke-linecap:round;stroke-width:5.5}path.missed{stroke-width:3;opacity:.7}
path.area{stroke:#047857;stroke-width:2.5}path.keep-in{stroke:#1f2937;stroke-width:2;stroke-dasharray:8 4}
.drawing .no-fly{fill:#dc2626;fill-opacity:.2;stroke:#dc2626}
.drawing .ground,i.ground{fill:#b9a88c;background:#b9a88c}.drawing .below,i.below{fill:#d5d9df;background:#d5d9df}
.drawing .above,i.above{fill:#64748b;background:#64748b;opacity:.55}
.drawing .error,i.error{fill:currentColor;background:var(--flight);opacity:.22}
path.water{stroke:#0284c7;stroke-width:1.5}path.needed{stroke:#dc2626;stroke-width:1.5;stroke-dasharray:5 3}
i.flight{border-top:2px solid var(--flight)}i.water{border-top:2px solid #0284c7}i.needed{border-top:2px dashed #dc2626}
.key i.flight,.key i.water,.key i.needed{height:5px}
.ring{fill:none;stroke:#111827;stroke-width:2}path.cross{stroke:#dc2626;stroke-width:4}
.home{fill:#111827}.drawing .in-home{fill:#fff;font-weight:700;text-anchor:middle}
#space{height:min(620px,115vw);border:1px solid #d1d5db}#still{display:none;width:100%}
@media(max-width:979px){.wide{display:none}}@media screen and (max-width:699px){.roomy{display:none}}
@page{margin:14mm}
@media print{body{font-size:12px;padding:0}table{font-size:11px}.wide,.on-screen,details:not([open]){display:none}
 #still[src]{display:block}#space:has(+#still[src]){display:none}.scroll{overflow:visible}
 .scroll td{white-space:normal}.figures{grid-template-columns:repeat(auto-fit,minmax(105px,1fr))}
 .figures b{font-size:17px}.map{width:140mm}.figures dt,small,figcaption{font-size:9.5px}h1,h2{margin-top:10px}}
"""

# A canvas does not follow the paper's width, so a still of the view is printed in its place.
SCRIPT = """
const space = document.getElementById("space");
const figure = JSON.parse(document.getElementById("figure").textContent);
const eye = figure.layout.scene.camera.eye, fitted = {...eye};
const back = Math.max(1.08, 1.15 * space.clientHeight / space.clientWidth);
for (const axis of "xyz") eye[axis] *= back;
let timer, hasTurned = false;
function still() {
  const layout = structuredClone(space.layout);
  layout.updatemenus = [];
  if (!hasTurned) layout.scene.camera.eye = fitted;
  Plotly.toImage({data: space.data, layout}, {width: 1000, height: 620, scale: 1.5})
    .then(url => { document.getElementById("still").src = url; });
}
function later() { clearTimeout(timer); timer = setTimeout(still, 1500); }
const config = {displaylogo: false, responsive: true, scrollZoom: false};
Plotly.newPlot(space, figure.data, figure.layout, config).then(() => {
  still();
  space.on("plotly_restyle", later);
  space.on("plotly_relayout", change => { if (change["scene.camera"]) { hasTurned = true; later(); } });
});
"""
