// Text in any script: wrapped into lines and pages, and painted for a headset, which shows no HTML.

/** @import { Line, Page, Settings, TextScene } from "../types.js" */

export const PANEL_PX = { width: 1536, height: 1024 };

const FONT_PX = 42;
const LINE_PX = 1.45 * FONT_PX;
const WIDTH_PX = 32 * FONT_PX;
const LINES_A_PAGE = 12;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
// A line may break after a space, or before a word of a script that is written without spaces.
const UNSPACED = /^[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]/u;

export class Typesetter {
  /** @param {Settings} settings */
  constructor(settings) {
    this.colors = settings.scene;
    this.canvas = Object.assign(document.createElement("canvas"), PANEL_PX);
    this.canvas.lang = settings.text.language;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.words = new Intl.Segmenter(undefined, { granularity: "word" });
    this.letters = new Intl.Segmenter();
  }

  /** @param {string} text */
  #fits(text) {
    return this.pen.measureText(text.trimEnd()).width <= WIDTH_PX;
  }

  /** The pieces between which a line may break. @param {string} paragraph */
  #pieces(paragraph) {
    const words = [""];
    for (const { segment } of this.words.segment(paragraph)) {
      const last = words.length - 1;
      if (words[last].endsWith(" ") || UNSPACED.test(segment)) words.push(segment);
      else words[last] += segment;
    }
    return words.flatMap((word) =>
      this.#fits(word) ? word : Array.from(this.letters.segment(word), (part) => part.segment),
    );
  }

  /** @param {string} paragraph @returns {Line[]} */
  #wrap(paragraph) {
    this.pen.font = `${FONT_PX}px sans-serif`;
    const lines = [""];
    for (const piece of this.#pieces(paragraph)) {
      if (this.#fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
      else lines.push(piece);
    }
    const rtl = RIGHT_TO_LEFT.test(paragraph);
    return lines.map((text) => ({ text, rtl }));
  }

  /**
   * Split a text into pages: between paragraphs, and within one only if it is longer than a page.
   * @param {string} text
   */
  pages(text) {
    /** @type {Page[]} */
    const pages = [{ paragraphs: [], lines: [] }];
    for (const paragraph of text.trim().split(/\r?\n/)) {
      const wrapped = this.#wrap(paragraph);
      while (wrapped.length > 0) {
        const lines = wrapped.splice(0, LINES_A_PAGE);
        if (pages[pages.length - 1].lines.length + lines.length > LINES_A_PAGE) {
          if (!paragraph.trim()) break;
          pages.push({ paragraphs: [], lines: [] });
        }
        const page = pages[pages.length - 1];
        page.lines.push(...lines);
        page.paragraphs.push({ text: lines.map((line) => line.text).join(""), rtl: lines[0].rtl });
      }
    }
    return pages;
  }

  /** Return a canvas that shows the scene's text. @param {TextScene} scene */
  paint({ page, prompt }) {
    const { pen } = this;
    const lines = prompt ? [...page.lines, ...this.#wrap(""), ...this.#wrap(prompt)] : page.lines;
    pen.fillStyle = this.colors.background_color;
    pen.fillRect(0, 0, PANEL_PX.width, PANEL_PX.height);
    pen.fillStyle = this.colors.text_color;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    lines.forEach(({ text, rtl }, index) => {
      pen.font = `${index < page.lines.length ? FONT_PX : 0.85 * FONT_PX}px sans-serif`;
      pen.direction = rtl ? "rtl" : "ltr";
      const y = PANEL_PX.height / 2 + (index - (lines.length - 1) / 2) * LINE_PX;
      pen.fillText(text.trim(), PANEL_PX.width / 2, y);
    });
    return this.canvas;
  }
}
