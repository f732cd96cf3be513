from neurokan.cli import app

app(prog_name="neurokan")
