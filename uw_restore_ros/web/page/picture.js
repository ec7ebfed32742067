// The canvas: the newest frame, with another layer to the left of the wipe.

export class Picture {
  wipe = 0.5; // the share of the width that the other layer takes
  other = null; // its name
  #canvas;
  #context;
  #layers = {};
  #drawn = []; // when each frame of the last seconds was

  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", { alpha: false });
  }

  // Frames drawn in a second.
  get rate() {
    const now = performance.now();
    this.#drawn = this.#drawn.filter((time) => now - time < 2000);
    const count = this.#drawn.length;
    return count > 1 ? (1000 * (count - 0.5)) / (now - this.#drawn[0]) : 0;
  }

  // `jpegs` holds each layer's bytes, by name.
  async show(jpegs) {
    const decode = async ([name, bytes]) => [name, await createImageBitmap(new Blob([bytes]))];
    const layers = Object.fromEntries(await Promise.all(Object.entries(jpegs).map(decode)));
    Object.values(this.#layers).forEach((bitmap) => bitmap.close());
    this.#layers = layers;
    this.draw();
    this.#drawn.push(performance.now());
  }

  draw() {
    const { restored, [this.other]: other } = this.#layers;
    if (!restored) return;
    const { width, height } = restored;
    const canvas = this.#canvas;
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      canvas.parentElement.style.setProperty("--shape", width / height);
    }
    this.#context.drawImage(restored, 0, 0);
    if (other && this.wipe) {
      const from = [0, 0, other.width * this.wipe, other.height];
      this.#context.drawImage(other, ...from, 0, 0, width * this.wipe, height);
    }
  }
}
