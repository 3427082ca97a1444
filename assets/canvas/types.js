/**
 * The data that a pane draws, as views/drawing/elements.py writes it, and the state that it draws on top.
 *
 * @typedef {{x: number, y: number, w: number, h: number}} Rect
 * @typedef {[number, number, number, number]} Edge source, its port, target, its port
 * @typedef {number[]} Ranges start, end, start, end, ... of node ids, each end excluded
 *
 * @typedef {object} BoxFields
 * @property {"node" | "folded" | "open" | "lane"} kind
 * @property {number} shape
 * @property {string} tone
 * @property {string} name
 * @property {string[]} hint
 * @property {[string, number, number, string][]} texts words, x, y, font
 * @property {[string, string, number, number, number][]} [chips] words, tone, x, y, width
 * @property {[string, number, number, number][]} [stripes] tone, x, y, width
 * @property {number} [id] of its node
 * @property {number} [lead] the node that a click selects, in an op that is folded with its weights
 * @property {string} [op]
 * @property {string} [key] if it can be folded
 * @property {number} [parent]
 * @property {Ranges} [nodes] that a folded group or a lane holds
 * @property {Ranges} [within] nodes that it hides but does not select
 * @property {{shape: number, tone: string}} [later] its look once a pass has changed its op
 * @property {string} [highlight]
 * @property {string} [tag]
 * @property {string} [mark]
 * @typedef {Rect & BoxFields} Box
 *
 * @typedef {object} Link
 * @property {number} from
 * @property {number} to
 * @property {string} style
 * @property {number} count
 * @property {Edge[]} [edges] unless there are many
 * @property {string} [path] unless it shows only on hover
 * @property {[number, number]} [tip]
 * @property {[number, number, number, number]} [bounds]
 * @property {string} [mark]
 * @property {boolean} [ghost]
 * @property {string[]} [hint] the values that it carries, with their types
 * @property {[string, number, number, string]} [label] a type: words, x, y, ink
 *
 * @typedef {{label: string, tone?: string, tag?: string, style?: string, mark?: string, nodes?: Ranges, extra?: boolean}} LegendEntry
 * @typedef {{inks: Record<string, string>, tones: Record<string, [string, string]>}} Palette
 *
 * @typedef {object} Style
 * @property {string} family
 * @property {Record<string, {size: number, weight: number, ink: string, align: CanvasTextAlign}>} fonts
 * @property {Record<string, {ink: string, width: number, dash: number[]}>} lines
 * @property {Record<string, Palette>} themes
 *
 * @typedef {object} PictureData
 * @property {string} graph
 * @property {string} function
 * @property {string} grouping
 * @property {number} width
 * @property {number} height
 * @property {number} places how many boxes were laid out
 * @property {Box[]} boxes parents before their lanes and their children
 * @property {Link[]} links
 * @property {string[]} shapes
 * @property {LegendEntry[]} legend
 * @property {string} note
 * @property {Style} style
 *
 * @typedef {object} MomentData
 * @property {number[]} [absentNodes]
 * @property {Edge[]} [absentEdges]
 * @property {number[]} [focusNodes]
 * @property {Edge[]} [focusEdges]
 * @property {Record<number, {name: string, op: string}>} [labels]
 * @property {Record<number, string>} [badges]
 * @property {{edge: Edge, text: string, dead?: boolean}[]} [tokens]
 * @property {number[]} [breakpoints]
 * @property {boolean} [failed]
 * @property {boolean} [dimHighlight]
 */

export {};
