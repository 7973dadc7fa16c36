// The layout of audit/documents/blocks.py on paper.
#let doc = json(bytes(sys.inputs.document))

#let ink = rgb("1f2933")
#let soft = rgb("52606d")
#let rule = rgb("d5dbe1")
#let colours = (fail: rgb("7b2d8e"), found: rgb("7b2d8e"), pass: rgb("0b5c8a"))
#let fills = (found: rgb("f0e0f4"))
#for shade in range(1, 5) { fills.insert("heat-" + str(shade), rgb("2878c8").lighten(100% - shade * 12.5%)) }

#set document(title: doc.title, author: "Evenface")
#set text(font: json(bytes(sys.inputs.fonts)), size: 10pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.48em, spacing: 0.8em)
#set page(
  paper: "a4",
  margin: (x: 15mm, top: 14mm, bottom: 17mm),
  footer: context text(8pt, soft, grid(
    columns: (1fr, auto),
    column-gutter: 1em,
    box(height: 1em, clip: true, if doc.banner == "" { doc.title } else { doc.banner }),
    counter(page).display("1 of 1", both: true),
  )),
)
#show heading: it => {
  let (size, above) = ((14pt, 1.3em), (11.5pt, 1.15em), (10pt, 1em)).at(calc.min(it.level, 3) - 1)
  let line = if it.level == 1 { (top: 1pt + ink) }
  block(above: above, below: 0.55em, width: 100%, sticky: true, stroke: line, inset: (top: if it.level == 1 { 6pt } else { 0pt }), text(size, weight: "bold", it.body))
}
// A hash or a long file name may break anywhere.
#show regex("\S{30,}"): it => it.text.clusters().join(h(0.01pt))

#let words(it) = {
  if it.lead != "" { strong(it.lead) + " " }
  if it.style == "blank" { text(soft, style: "italic", it.text) } else { it.text }
  for each in it.links { " " + box(link(label(each.target.slice(1)), text(0.9em, colours.pass, each.text))) }
}

#let paragraph(it) = {
  if it.style == "note" {
    block(text(0.88em, soft, words(it)))
  } else if it.style == "aside" {
    block(width: 100%, fill: rgb("f4f6f8"), inset: 6pt, text(0.92em, words(it)))
  } else {
    block(sticky: it.style == "caption", par(words(it)))
  }
}

#let cell(it, stacked: false) = {
  if type(it) == str { return it }
  if it.tone in colours { text(colours.at(it.tone), weight: "bold", it.text) } else { it.text }
  if it.small != "" {
    if stacked { linebreak() } else { " " }
    let small = text(0.88em, soft, weight: "regular", if stacked { it.small } else { "(" + it.small + ")" })
    if stacked or it.small.len() > 24 { small } else { box(small) }
  }
}

// Left to itself, Typst gives a column of sentences no more room than one of a few words.
#let column-widths(it) = {
  let length(each) = if type(each) == str { each.len() } else { each.text.len() }
  let letters = range(it.headers.len()).map(column => calc.max(..it.rows.map(row => length(row.at(column)))))
  if calc.max(..letters) > 100 {
    letters.map(count => if count > 25 { 1fr * calc.clamp(count, 70, 180) } else { auto })
  } else if letters.len() > 8 {
    (24mm, ..letters.slice(1).map(_ => auto))
  } else {
    letters.len()
  }
}

#let text-table(it) = {
  set text(if it.is_dense { 8.5pt } else { 9pt })
  set par(leading: 0.36em)
  block(breakable: it.rows.len() > 6, table(
    columns: column-widths(it),
    align: (_, y) => left + if y == 0 { bottom } else { top },
    inset: (x: if it.is_dense { 3pt } else { 4pt }, y: 2.8pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt + ink } else { 0.4pt + rule }),
    table.header(..it.headers.map(strong)),
    ..it.rows.flatten().map(each => table.cell(
      breakable: false,
      fill: if type(each) != str { fills.at(each.tone, default: none) },
      cell(each, stacked: it.is_dense),
    )),
  ))
}

#let picture(it) = image(bytes(it.svg), format: "svg", alt: it.description, width: calc.min(0.85in * it.inches, 180mm))

#let forest(it) = {
  set text(8.5pt)
  let at(percent, body) = place(left + horizon, dx: percent * 1%, place(center + horizon, body))
  let span((from, to), height, fill) = place(left + horizon, dx: from * 1%, rect(width: (to - from) * 1% + 0.5pt, height: height, fill: fill))
  let plot(line) = box(width: 100%, height: 9.5pt, {
    let colour = if line.verdict.tone == "fail" { colours.fail } else { ink }
    span(line.band, 100%, rgb("d3dde8"))
    span(line.interval, 1.1pt, colour)
    at(line.estimate, if line.verdict.tone in colours {
      rotate(if line.verdict.tone == "fail" { 45deg } else { 0deg }, square(size: 4.5pt, fill: colour))
    } else { circle(radius: 2.4pt, fill: white, stroke: 1pt + colour) })
  })
  let padded(body) = pad(y: 1.5pt, body)
  let lines(heading, all) = (
    grid.cell(colspan: 4, inset: (top: 3pt, bottom: 1.5pt), strong(heading)),
    all.map(line => (padded(line.name), plot(line), padded(text(soft, line.figure)), padded(cell(line.verdict)))),
  )
  block(breakable: it.panels.map(each => each.at(1).len()).sum() > 16, grid(
    columns: (30mm, 1fr, 38mm, 48mm),
    column-gutter: 3mm,
    align: horizon,
    grid.header([], box(width: 100%, height: 8pt, for (percent, name) in it.ticks { at(percent, text(soft, name)) }), [], []),
    ..it.panels.map(each => lines(..each)).flatten(),
  ))
}

#let answer(it) = block(width: 100%, above: 1em, inset: (left: 9pt, y: 2pt), stroke: (left: 4pt + colours.at(it.outcome, default: soft)), {
  block(below: 0.7em, text(14pt, weight: "bold", it.headline))
  if it.choice != "" { block(text(12pt, weight: "bold", it.choice)) }
  it.points.map(paragraph).join()
})

#let blocks(all, level) = for (place, it) in all.enumerate() {
  if it.kind == "Paragraph" {
    paragraph(it)
  } else if it.kind == "Items" {
    (if it.numbered { enum } else { list })(spacing: 0.65em, ..it.items.map(words))
  } else if it.kind == "TextTable" {
    text-table(it)
  } else if it.kind == "Pictures" {
    block(it.pictures.map(each => box(picture(each))).join(h(3mm, weak: true)))
  } else if it.kind == "Beside" {
    block(breakable: false, grid(columns: (1fr, auto), column-gutter: 4mm, blocks((it.block,), level), picture(it.picture)))
  } else if it.kind == "Faces" {
    block(it.thumbnails.map(((person, jpeg)) => box(image(bytes(jpeg), format: "jpg", alt: person, width: 13mm))).join(" "))
  } else if it.kind == "Forest" {
    forest(it)
  } else if it.kind == "Answer" {
    answer(it)
  } else if it.kind == "Section" {
    let body = {
      if it.title != "" { heading(level: level, it.title) }
      if it.anchor != "" [#metadata(none)#label(it.anchor)]
      blocks(it.blocks, if it.title != "" or it.style == "summary" { level + 1 } else { level })
    }
    if it.style == "card" {
      block(width: 100%, above: 1.1em, inset: (left: 7pt, y: 1pt), stroke: (left: 2pt + colours.fail), body)
    } else if it.style == "summary" {
      text(10.5pt, body)
      if place < all.len() - 1 { pagebreak(weak: true) }
    } else {
      body
    }
  }
}

#if doc.banner != "" { block(width: 100%, stroke: 1pt + ink, inset: 4pt, align(center, strong(doc.banner))) }
#show title: set text(17pt)
#show title: set block(below: 0.5em)
#title()
#text(soft, { if doc.standing != "" { strong(doc.standing) + " " }; doc.byline })
#blocks(doc.blocks, 1)
