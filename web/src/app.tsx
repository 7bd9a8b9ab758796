document.body.append("gpuward");
