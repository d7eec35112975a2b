package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersDecoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** HTTP/2 frame by frame, for what no well-behaved library would send. */
final class RawHttp2Connection {
  static final int DATA = 0;
  static final int HEADERS = 1;
  static final int RESET = 3;
  static final int SETTINGS = 4;
  static final int PING = 6;
  static final int GOAWAY = 7;
  static final int WINDOW_UPDATE = 8;
  static final int CONTINUATION = 9;

  @SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
  record Frame(int type, int stream, boolean last, byte[] payload, Http2Headers headers) {
    /** Of a RESET or a GOAWAY. */
    Http2Error error() {
      return Http2Error.valueOf(ByteBuffer.wrap(payload).getInt(type == GOAWAY ? 4 : 0));
    }

    String status() {
      return headers.status().toString();
    }
  }

  final RawConnection raw;
  private final Http2HeadersDecoder decoder = new DefaultHttp2HeadersDecoder(false, 1 << 20);

  private RawHttp2Connection(RawConnection raw) {
    this.raw = raw;
  }

  static RawHttp2Connection client(RawConnection raw) throws IOException {
    return new RawHttp2Connection(raw.send("PRI * HTTP/2.0\n\nSM\n\n"))
        .send(SETTINGS, 0, 0, new byte[0]);
  }

  static RawHttp2Connection server(RawConnection raw) throws IOException {
    raw.until("SM\n\n");
    return new RawHttp2Connection(raw).send(SETTINGS, 0, 0, new byte[0]);
  }

  RawHttp2Connection send(int type, int flags, int stream, byte[] payload) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(9 + payload.length);
    frame.putInt(payload.length << 8 | type).put((byte) flags).putInt(stream).put(payload);
    raw.socket.getOutputStream().write(frame.array());
    return this;
  }

  /** Sends names and values of under 127 bytes, in turn, as HPACK literals. */
  RawHttp2Connection headers(int stream, boolean last, String... fields) throws IOException {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    for (int i = 0; i < fields.length; i++) {
      if (i % 2 == 0) {
        block.write(0);
      }
      block.write(fields[i].length());
      block.write(fields[i].getBytes(ISO_8859_1));
    }
    return send(HEADERS, last ? 5 : 4, stream, block.toByteArray());
  }

  RawHttp2Connection request(int stream, String method, boolean last, String... fields)
      throws IOException {
    Stream<String> start =
        Stream.of(":method", method, ":scheme", "http", ":authority", "shop", ":path", "/");
    return headers(stream, last, Stream.concat(start, Stream.of(fields)).toArray(String[]::new));
  }

  RawHttp2Connection reset(int stream, Http2Error error) throws IOException {
    return send(RESET, 0, stream, ByteBuffer.allocate(4).putInt((int) error.code()).array());
  }

  /** Reads up to the next frame of one of these types. */
  Frame next(int... types) throws IOException, Http2Exception {
    while (true) {
      ByteBuffer head = ByteBuffer.wrap(raw.read(9).getBytes(ISO_8859_1));
      int lengthAndType = head.getInt();
      int type = lengthAndType & 0xff;
      boolean last = (head.get() & 1) != 0;
      int stream = head.getInt();
      byte[] payload = raw.read(lengthAndType >>> 8).getBytes(ISO_8859_1);
      Http2Headers headers =
          type == HEADERS ? decoder.decodeHeaders(stream, Unpooled.wrappedBuffer(payload)) : null;
      if (IntStream.of(types).anyMatch(wanted -> wanted == type)) {
        return new Frame(type, stream, last, payload, headers);
      }
    }
  }
}
