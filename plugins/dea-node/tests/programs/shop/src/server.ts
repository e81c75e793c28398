import express from "express";

class Stock {
  async find(id: number) {
    await new Promise((resolve) => setTimeout(resolve, 20 - id));
    if (id === 13) throw new RangeError("unlucky");
    return id * 2;
  }
}

const [stock, app] = [new Stock(), express()];

app.get("/broken", (request, response) => {
  try {
    JSON.parse("{");
  } catch {}
  const row: any = undefined;
  response.send(row.name);
});

app.get("/items/:id", async (request, response) => {
  await stock.find(13).catch(() => {});
  const rows = await Promise.all([1, 2].map((id) => stock.find(id)));
  response.json([rows, await stock.find(Number(request.params.id))]);
});

const server = app.listen(0, "127.0.0.1", async () => {
  const { port } = server.address() as { port: number };
  for (const path of ["broken", "items/13"]) console.log((await fetch(`http://127.0.0.1:${port}/${path}`)).status);
  server.close();
  server.closeAllConnections();
});
