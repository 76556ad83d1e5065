// Draws a scene with WebGL 2. A display says where its three stages are seen.

import { matrixOf, otherHanded, UNTURNED } from "../rotations.js";
import * as meshes from "./meshes.js";
import { compile, STYLE } from "./shaders.js";
import { PANEL_PX } from "./text.js";

/** @import { Quaternion, Scene, Settings, TextScene } from "../types.js" */
/** @import { Typesetter } from "./text.js" */
/** @typedef {Record<"left" | "middle" | "right", DOMMatrix>} Stages From cube edges to clip space. */
/** @typedef {{array: WebGLVertexArrayObject, count: number}} Mesh */

/** Whether the processor draws, for lack of a graphics card. Smooth outlines then cost too much. */
function drawsInSoftware() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const about = gl?.getExtension("WEBGL_debug_renderer_info");
  const name = gl?.getParameter(about?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return /SwiftShader|llvmpipe|Basic Render|Software/i.test(name);
}

/** @param {string} color Such as "#35c46a". */
function channels(color) {
  const [r, g, b] = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16) / 255);
  return /** @type {const} */ ([r, g, b]);
}

export class Painter {
  /** @type {Record<string, Mesh>} */
  #meshes = {};
  /** @type {Record<string, WebGLUniformLocation | null>} */
  #uniforms = {};
  /** @type {TextScene | null} */
  #pictured = null;

  /** @param {HTMLCanvasElement} canvas @param {Settings} settings @param {Typesetter} typesetter */
  constructor(canvas, settings, typesetter) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: !drawsInSoftware() });
    if (!gl) {
      throw new Error(
        "This browser cannot draw the shapes, because WebGL 2 is missing or switched off. " +
          "Switch on graphics acceleration in its settings, or use another browser.",
      );
    }
    this.gl = gl;
    this.canvas = canvas;
    this.scene = settings.scene;
    this.typesetter = typesetter;
    // Without preventDefault, a context that was lost in sleep never comes back.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => this.#prepare());
    this.#prepare();
  }

  #prepare() {
    const { gl, scene } = this;
    const program = compile(gl);
    gl.useProgram(program);
    for (const name of ["stage", "pose", "style", "color", "edgeColor"]) {
      this.#uniforms[name] = gl.getUniformLocation(program, name);
    }
    gl.uniform3fv(this.#uniforms.edgeColor, channels(scene.edge_color));
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    this.#pictured = null;
    // The text subtends the same angle, whatever the distance and the size of the shapes.
    const panel = (1.1 * scene.distance_m) / scene.cube_m;
    this.#meshes = {
      ring: this.#upload(meshes.ringWithBall()),
      cross: this.#upload(meshes.cross()),
      panel: this.#upload(meshes.rectangle(panel, (panel * PANEL_PX.height) / PANEL_PX.width)),
    };
  }

  /** @param {string} spelling */
  #shape(spelling) {
    this.#meshes[spelling] ??= this.#upload(meshes.shape(spelling));
    return this.#meshes[spelling];
  }

  /** @param {number[]} vertices @returns {Mesh} */
  #upload(vertices) {
    const { gl } = this;
    const array = gl.createVertexArray();
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(vertices), gl.STATIC_DRAW);
    [3, 3, 2].forEach((size, location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, gl.FLOAT, false, 32, 12 * location);
    });
    return { array, count: vertices.length / 8 };
  }

  /**
   * @param {Mesh} mesh @param {number} style @param {string} color
   * @param {DOMMatrix} stage @param {Quaternion} pose
   */
  #draw(mesh, style, color, stage, pose = UNTURNED) {
    const { gl } = this;
    gl.bindVertexArray(mesh.array);
    gl.uniform1i(this.#uniforms.style, style);
    gl.uniform3fv(this.#uniforms.color, channels(color));
    gl.uniformMatrix4fv(this.#uniforms.stage, false, stage.toFloat32Array());
    gl.uniformMatrix4fv(this.#uniforms.pose, false, matrixOf(pose).toFloat32Array());
    gl.drawArrays(gl.TRIANGLES, 0, mesh.count);
  }

  /** @param {WebGLFramebuffer | null} framebuffer */
  clear(framebuffer) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.clearColor(...channels(this.scene.background_color), 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  }

  /**
   * @param {Scene} scene @param {Stages} stages
   * @param {{x: number, y: number, width: number, height: number}} viewport
   */
  paint(scene, stages, { x, y, width, height }) {
    const { gl } = this;
    const { ring, cross, panel } = this.#meshes;
    const { shape_color, ring_color, text_color } = this.scene;
    gl.viewport(x, y, width, height);
    if (scene.kind === "cross") {
      this.#draw(cross, STYLE.flat, text_color, stages.middle);
    } else if (scene.kind === "text") {
      if (scene !== this.#pictured) {
        const picture = this.typesetter.paint(scene);
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture);
        gl.generateMipmap(gl.TEXTURE_2D);
        this.#pictured = scene;
      }
      this.#draw(panel, STYLE.picture, text_color, stages.middle);
    } else if (scene.kind === "pair") {
      const { shape, movable_shape, target } = scene.row;
      const [left, right] = [this.#shape(shape), this.#shape(movable_shape)];
      this.#draw(left, STYLE.cube, shape_color, stages.left, otherHanded(target));
      if (scene.ring) this.#draw(ring, STYLE.lit, ring_color, stages.right, scene.ring);
      else this.#draw(right, STYLE.cube, shape_color, stages.right, scene.movable);
    }
  }
}
