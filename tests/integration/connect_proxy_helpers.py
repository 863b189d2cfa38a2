"""An HTTP proxy on loopback that tunnels every CONNECT to one API server, whatever name is asked for."""

import asyncio
import contextlib
import ssl
import threading


async def _copy(reader, writer):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


@contextlib.contextmanager
def connect_proxy(cluster, tls=False):
    """Yields its port, and the list of the request headers that it has received."""
    requests = []

    async def tunnel(reader, writer):
        requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
        server_reader, server_writer = await asyncio.open_connection(cluster.host, cluster.port)
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(_copy(reader, server_writer), _copy(server_reader, writer))

    context = None
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cluster.serving.cert, cluster.serving.key)
    with asyncio.Runner() as runner:
        server = runner.run(asyncio.start_server(tunnel, "127.0.0.1", 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield server.sockets[0].getsockname()[1], requests
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
