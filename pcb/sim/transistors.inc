* Fitted to the data sheets' typical threshold, on-resistance and capacitances; not the makers' models.
* A transistor's pins are in the package's order.
.subckt AO3400A gate source drain
M1 drain gate source power
.model power vdmos vto=1.0 kp=25 rd=12m rs=3m rg=3 cgs=830p cgdmin=50p cgdmax=500p cjo=150p is=1p rb=20m bv=30 ksubthres=0.05
.ends

* The simplest MOSFET model, since ngspice's power model stalls on so small a part.
.subckt BSS138 gate source drain
M1 drain gate source source small w=1 l=1
Cgate gate source 25p
Cmiller gate drain 10p
.model small nmos level=1 vto=1.3 kp=0.4 rd=1.2 cbd=15p is=0.1p
.ends

.subckt MMBT3904 base emitter collector
Q1 collector base emitter small
.model small npn is=7f bf=200 br=1 rb=20 rc=1 cje=6p cjc=4p tf=0.3n tr=200n
.ends

.model BAT54J d is=0.1u rs=2 n=1.05 cjo=10p
.model BAS416 d is=1p rs=1 n=1.3 cjo=2p
.model red d is=1e-19 n=2 rs=10
