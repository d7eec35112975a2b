package dev.penstock.e2e.harness;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands in for a Service: one address, whose connections go to live ports in turn. */
final class LoadBalancer implements AutoCloseable {
  private final ServerSocket listener =
      Local.unchecked(() -> new ServerSocket(0, 1000, Local.ADDRESS));
  private final List<Integer> targets = new CopyOnWriteArrayList<>();
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private int turn;

  LoadBalancer() {
    Load.inDaemon(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  void add(int port) {
    targets.add(port);
  }

  /** Sends everything to these ports from now on, and cuts the connections that are open. */
  void restrictTo(List<Integer> ports) {
    targets.clear();
    targets.addAll(ports);
    open.forEach(this::hangUp);
  }

  private void accept() {
    try {
      while (true) {
        connect(listener.accept());
      }
    } catch (IOException closed) {
      open.forEach(this::hangUp);
    }
  }

  private void connect(Socket client) {
    List<Integer> ports = List.copyOf(targets);
    for (int tries = 0; tries < ports.size(); tries++) {
      try {
        var server = new Socket(Local.ADDRESS, ports.get(turn++ % ports.size()));
        Load.inDaemon(() -> copy(client, server));
        Load.inDaemon(() -> copy(server, client));
        return;
      } catch (IOException gone) {
        // Try the next, as a Service would not have offered this one.
      }
    }
    hangUp(client);
  }

  private void copy(Socket from, Socket to) {
    open.add(from);
    try {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException cut) {
      // Either side may leave at any time.
    } finally {
      hangUp(from);
      hangUp(to);
    }
  }

  private void hangUp(Socket socket) {
    open.remove(socket);
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // It is closed either way.
    }
  }

  @Override
  public void close() {
    Local.unchecked(
        () -> {
          listener.close();
          return listener;
        });
  }
}
