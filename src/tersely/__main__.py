from tersely.cli import start

start()
