// The one WebGL program, which draws everything in one of these styles.

export const STYLE = { cube: 0, lit: 1, flat: 2, picture: 3 };

const VERTEX = `#version 300 es
layout(location = 0) in vec3 place;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 onFace;
uniform mat4 stage, pose;
out vec2 uv;
out float light;
void main() {
  // The light is fixed to each stage, straight above the viewer: it favours neither mirror image.
  light = dot(mat3(pose) * normal, vec3(0.0, 0.8, 0.6));
  uv = onFace;
  gl_Position = stage * pose * vec4(place, 1.0);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform int style;
uniform vec3 color, edgeColor;
uniform sampler2D picture;
in vec2 uv;
in float light;
out vec4 pixel;
const float EDGE = 0.04;
void main() {
  vec3 shown = color;
  if (style == ${STYLE.cube}) {
    vec2 inside = (min(uv, 1.0 - uv) - EDGE) / max(fwidth(uv), 1e-6);
    float face = clamp(min(inside.x, inside.y) + 0.5, 0.0, 1.0);
    shown = mix(edgeColor, color * (0.9 + 0.1 * light), face);
  } else if (style == ${STYLE.lit}) {
    shown = color * (0.8 + 0.25 * light);
  } else if (style == ${STYLE.picture}) {
    shown = texture(picture, vec2(uv.x, 1.0 - uv.y), -0.5).rgb;
  }
  pixel = vec4(shown, 1.0);
}`;

/** @param {WebGL2RenderingContext} gl */
export function compile(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    throw new Error(`This browser cannot draw the shapes: ${gl.getProgramInfoLog(program)}`);
  }
  return program;
}
